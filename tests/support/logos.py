"""Logos for tests, as pixels and as SVG."""

from PIL import Image, ImageDraw

HALVES = '<rect width="50%" height="100%" fill="red"/><rect x="50%" width="50%" height="100%" fill="blue"/>'


def svg(body=HALVES, attributes='viewBox="0 0 200 100"', prolog=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prolog}<svg {namespaces} {attributes}>{body}</svg>".encode()


def badge(colour, size=(900, 600), ground=(0, 0, 0, 0)):
    """A disc in the middle, half as high as the picture."""
    image = Image.new("RGBA", size, ground)
    ImageDraw.Draw(image).circle((size[0] / 2, size[1] / 2), size[1] / 4, colour)
    return image
