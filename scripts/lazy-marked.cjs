// Stands in for marked inside the bundle, so that its own file is read at the first link or table.
module.exports = {
  get Lexer() {
    return require("./marked.cjs").Lexer;
  },
};
