"""The models whose topics go together, under upper topics or by correlation."""
