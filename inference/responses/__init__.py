"""Predicting times and labels, and MedLDA's variational form."""
