# Kills the children of a dart-build that has ended without doing so itself.
# Each line of input lists the ids of all that are running. The input ends when dart-build does, however it ends.
while read -r line; do running=$line; done
[ -z "$running" ] || kill -s KILL -- $running
