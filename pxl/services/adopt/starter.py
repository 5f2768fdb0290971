"""The first sprite of a project that has no art yet."""

STARTER = """// Change a colour or a pixel, then run `pxl validate` and `pxl build`.
{
  type: "palette",
  name: "blob",
  colors: { outline: "#22203a", body: "#58b8d8", shade: "#3c7cb4", eye: "#ffffff" },
  roles: { outline: "boundary", body: "fill", shade: "shadow", eye: "anchor" },
  relationships: {
    shade: { type: "derives-from", target: "body" },
    eye: { type: "contained-within", target: "body" },
  },
}

{
  type: "sprite",
  name: "blob",
  size: [16, 16],
  palette: "blob",
  regions: {
    body: { rect: [2, 4, 12, 11], round: 3 },
    outline: { "auto-outline": "body" },
    shade: { rect: [2, 4, 12, 11], round: 3, y: [13, 14] },
    eye: { rect: [5, 7, 2, 3], symmetric: "x" },
  },
}

{
  type: "sprite",
  name: "blob-squashed",
  size: [16, 16],
  palette: "blob",
  regions: {
    body: { rect: [1, 6, 14, 9], round: 3 },
    outline: { "auto-outline": "body" },
    shade: { rect: [1, 6, 14, 9], round: 3, y: [13, 14] },
    eye: { rect: [5, 9, 2, 2], symmetric: "x" },
  },
}

{ type: "animation", name: "bounce", frames: ["blob", "blob-squashed"], duration: 300 }
"""
