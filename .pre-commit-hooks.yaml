- id: pxl-validate
  name: pxl validate
  description: Check the roles and relationships of .pxl sprites against their pixels.
  entry: pxl validate --strict
  language: python
  files: '(\.pxl|(^|/)pxl(\.toml|-baseline\.txt))$'
  # One process sees all the files, so a shared palette is reported once. pxl uses the cores itself.
  require_serial: true
- id: pxl-validate-artwork
  name: pxl validate (artwork)
  description: Check images for mistakes, and against what [artwork] in pxl.toml asks of them.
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
