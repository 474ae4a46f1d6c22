"""A Dask cluster on this machine."""

from distributed import LocalCluster


def local_cluster(**options):
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
        threads_per_worker=1,
        **options,
    )
