"""What a file's name says that it is."""

SHOWN = {  # What common browsers can show.
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif", ".pjpeg"), "image/jpeg"),
    **dict.fromkeys((".png", ".apng"), "image/png"),
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".bmp": "image/bmp",
    **dict.fromkeys((".mp4", ".m4v"), "video/mp4"),
    ".mov": "video/quicktime",
    ".webm": "video/webm",
    ".mkv": "video/x-matroska",
}
_UNSHOWN_PICTURES = ".heic", ".heif", ".hif", ".tif", ".tiff", ".dng", ".nef", ".arw", ".cr2", ".jxl", ".psd"
UNSHOWN = (*_UNSHOWN_PICTURES, ".avi", ".wmv", ".flv", ".ogv", ".mpg", ".mpeg")
MEDIA = (*SHOWN, *UNSHOWN)
SOUNDS = ".m4a", ".m4b", ".weba", ".mka"  # They start with the same bytes as a clip.
_RAW_TYPES = "image/x-canon", "image/x-fuji", "image/x-olympus", "image/x-panasonic"  # The others are TIFF files.
MEDIA_TYPE_PREFIXES = (*SHOWN.values(), "image/heic", "image/tiff", "image/jxl", *_RAW_TYPES)
SVG = "image/svg+xml"
_OTHER_NAMES = "image/jpg", "image/apng", "image/x-ms-bmp", "image/vnd.microsoft.icon"
SHOWN_TYPES = {*SHOWN.values(), *_OTHER_NAMES, SVG}
SHOWN_CODECS = "h264", "vp8", "vp9", "av1"

PAGES = ".html", ".htm", ".xhtml", ".shtml", ".php"
SCRIPTS = ".js", ".mjs", ".cjs"
PARSED = (*PAGES, ".svg", ".css")
# Not parsed, but searched for the names of media.
CODE = (
    *SCRIPTS,
    *(".json", ".webmanifest", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".astro", ".scss", ".sass", ".less"),
    *(".njk", ".liquid", ".hbs", ".ejs", ".pug", ".twig", ".erb", ".jinja", ".j2", ".inc"),
    *(".phtml", ".tpl", ".tmpl", ".mustache", ".haml", ".styl", ".mts", ".py", ".rb", ".asp", ".aspx", ".jsp"),
)
PROSE = (
    *(".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt"),
    *(".xml", ".rss", ".atom", ".yml", ".yaml", ".toml", ".csv", ".tsv", ".geojson", ".jsonld", ".gltf"),
)
