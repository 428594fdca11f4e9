"""Variable elimination: finding an order, planning the products, and carrying them out."""
