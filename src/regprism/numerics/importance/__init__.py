"""How much of the fit each driver accounts for, from centred cross-product matrices."""
