"""The local page on which a person draws, corrects and exports tracks."""
