"""Arguments for the `run` fixture."""

READ = ["texts.csv", "--text", "body"]
QUICK = ["--topics", "3", "--warmup", "20", "--draws", "10"]
