// Usage: node sharp.cjs SHARP OUT WIDTHS QUALITY PHOTO...
// Starts every rendition at once. With an empty QUALITY, all settings are sharp's defaults.
const [library, out, widths, quality, ...photos] = process.argv.slice(2);
const sharp = require(library);
const options = quality ? { quality: Number(quality) } : {};

for (const [n, photo] of photos.entries()) {
  for (const width of widths.split(",").map(Number)) {
    sharp(photo).resize({ width }).webp(options).toFile(`${out}/media-${n}-${width}.webp`);
  }
}
