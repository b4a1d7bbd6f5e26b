"""Mockups that are pictures, which tell neither their words nor their elements.

No words are read from a picture. Each text of the page is looked for in it by the look of its ink, and what is left
once those texts are erased is taken apart into shapes. `exports.read_export` loads the file, and the entry point is
`reading.read_picture`, which uses:

- `marks` to find rows of marks that may be words, and `lettering` to tell how alike two lines of ink look;
- `search` and `cutouts` to find each text of the page among them;
- `spelling` and `texts` to tell whether a text that was found has other letters, another size or another colour;
- `unread` for words that only the picture has, and `regions` for its shapes.

`lossy` allows for the artefacts of JPEG and WebP.
"""
