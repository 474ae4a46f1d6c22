"""Chains and fits on the workers of a Dask cluster. Only this package imports Dask."""
