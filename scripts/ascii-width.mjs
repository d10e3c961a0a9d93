// Stands in for string-width inside the bundled yargs, which only measures our ASCII help text with it.
// The real one takes longer to load than the rest of the program.
export default (text) => text.length;
