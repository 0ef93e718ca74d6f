// Usage: node sharp.cjs SHARP OUT FILES PHOTO...
// FILES is JSON: a list of [width, format, options]. Starts them all at once, for every photo.
const [library, out, files, ...photos] = process.argv.slice(2);
const sharp = require(library);

for (const [n, photo] of photos.entries()) {
  for (const [width, format, options] of JSON.parse(files)) {
    sharp(photo).resize({ width }).toFormat(format, options).toFile(`${out}/media-${n}-${width}.${format}`);
  }
}
