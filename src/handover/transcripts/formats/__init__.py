"""One module per transcript format; `read.READERS` lists them."""
