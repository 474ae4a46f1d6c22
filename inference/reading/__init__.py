"""Tables that help to read a fit. `Fit` takes these functions as its methods."""
