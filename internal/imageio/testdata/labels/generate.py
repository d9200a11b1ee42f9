"""Writes one label image in many encodings. Run it in this directory, with NumPy, Pillow and tifffile."""

import numpy as np
import tifffile
from PIL import Image

y, x = np.mgrid[:20, :40]
labels = (x * x + 3 * y) % 7
for data_type in ["i1", "i2", "i4", "i8", "u4", "u8", "f4", "f8"]:
    tifffile.imwrite(f"{data_type}.tif", labels.astype(data_type), compression="zlib")
tifffile.imwrite("big-endian.tif", labels.astype("i4"), byteorder=">", rowsperstrip=3)
tifffile.imwrite("tiled.tif", labels.astype("i4"), tile=(16, 16), compression="zlib", predictor=True)
Image.fromarray(labels.astype("i4")).save("lzw.tif", compression="tiff_lzw", tiffinfo={317: 2})
Image.fromarray(labels.astype("f4")).save("float-predictor.tif", compression="tiff_lzw", tiffinfo={317: 3})
Image.fromarray(labels.astype("i4")).save("packbits.tif", compression="packbits")
Image.fromarray(labels.astype("u2")).save("16-bit.png")
Image.fromarray(labels.astype("u1")).convert("RGB").save("rgb.png")
paletted = Image.fromarray(labels.astype("u1"))
paletted.putpalette([0, 0, 0] + [255, 255, 255] * 6)
paletted.save("one-color-palette.png")
exif = Image.Exif()
exif[274] = 6
paletted.transpose(Image.Transpose.ROTATE_90).save("rotated.png", exif=exif)
tifffile.imwrite("invalid-fraction.tif", (labels / 4).astype("f4"), compression="zlib")
tifffile.imwrite("invalid-nan.tif", np.where(labels, labels, np.nan).astype("f4"), compression="zlib")
tifffile.imwrite("invalid-half.tif", labels.astype("f2"), compression="zlib")
