//! Tree to text, through `Display`. Parsing the text of a parsed tree gives an equal tree.

mod blocks;
mod values;
