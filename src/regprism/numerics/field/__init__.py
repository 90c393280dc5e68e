"""Field trials: entry effects, with blocks and a polynomial trend surface taken out."""
