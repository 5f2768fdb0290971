- id: pxl-validate
  name: pxl validate
  description: Check the sprites, images and settings that a commit affects.
  entry: pxl validate --strict --staged
  language: python
  # pxl asks git itself, as pre-commit would not name a deleted file.
  always_run: true
  pass_filenames: false
  # Notes are shown although they pass.
  verbose: true
- id: pxl-validate-artwork
  name: pxl validate (artwork)
  description: Check the committed images for mistakes, in a repository that has no pxl.toml.
  entry: pxl validate --strict
  language: python
  files: '(?i)\.(png|apng|gif|webp|bmp|ase|aseprite)$'
  require_serial: true
- id: pxl-fix
  name: pxl validate --fix
  description: Mend what is safe to mend, such as an invisible pixel. List it before the hooks that check.
  entry: pxl validate --fix
  language: python
  files: '(?i)\.(pxl|png|apng|gif|webp|bmp)$'
  require_serial: true
- id: pxl-fmt
  name: pxl fmt
  description: Lay out .pxl files alike, keeping every value and comment.
  entry: pxl fmt
  language: python
  files: '\.pxl$'
  require_serial: true
