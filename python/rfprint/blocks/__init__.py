"""GNU Radio wrappers: ports and buffers, no maths."""
