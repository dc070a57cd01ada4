# Both take folders, since a file that is only included is checked through its source.
- id: kdasm-check
  name: kdasm check
  description: Find the mistakes in AMDGPU kernels that assemble silently
  entry: kdasm check
  args: [.]
  language: system
  files: (\.(s|S|asm|amdgcn|s\.txt|inc)|(^|/)kdasm\.toml)$
  pass_filenames: false
- id: kdasm-fmt
  name: kdasm fmt
  description: Give AMDGPU assembly one layout
  entry: kdasm fmt
  args: [.]
  language: system
  files: (\.(s|S|asm|amdgcn|s\.txt|inc)|(^|/)kdasm\.toml)$
  pass_filenames: false
