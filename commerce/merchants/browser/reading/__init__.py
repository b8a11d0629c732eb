"""What a page means. Pure functions of its tree: no browser and no model."""
