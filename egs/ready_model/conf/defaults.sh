# Defaults of run.sh; the command line wins.
examples=125000
steps=9500
