import fc from "fast-check";

export const cuts = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1 });

export function split(text, sizes) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length)
    pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
  return pieces;
}
