"""One reader per transcript format; `read.READERS` lists them."""
