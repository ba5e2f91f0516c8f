"""Results and simulations, as people read them."""
