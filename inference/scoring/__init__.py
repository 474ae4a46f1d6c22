"""Scoring and filtering one document under fixed topics."""
