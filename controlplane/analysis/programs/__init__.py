"""What programs do with their arguments. `registry` lists them."""
