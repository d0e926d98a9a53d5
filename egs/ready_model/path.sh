# Sourced by run.sh: sets IROSIS_ROOT and PATH. Add whatever else your site needs.
. "$(dirname -- "${BASH_SOURCE[0]}")/../../utils/environment.sh"
