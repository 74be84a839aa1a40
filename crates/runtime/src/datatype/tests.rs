//! Packing, held against type maps that are written out in full.
