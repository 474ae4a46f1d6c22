"""Any registered model, by name."""

from topiczoo.inference.family import registered

from support import outside_family  # noqa: F401  (which registers its model)


def built(name, size, **settings):
    model, family, implied = registered()[name]
    return model(None if family.learns_topics else size, **implied, **settings)
