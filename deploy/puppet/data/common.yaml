---
lookup_options:
  '^masterfile::\w+_password$':
    convert_to: Sensitive

# The compiler is for Faust, which has no wheel for ARM.
masterfile::packages: [build-essential, git]
