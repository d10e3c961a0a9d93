// Stands in for @exodus/bytes inside the bundle, so that its own file is read when the first text is decoded.
module.exports = {
  getBOMEncoding: (bytes) => require("./bytes.cjs").getBOMEncoding(bytes),
  legacyHookDecode: (bytes, encoding) => require("./bytes.cjs").legacyHookDecode(bytes, encoding),
};
