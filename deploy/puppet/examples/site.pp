# The same for every environment: Hiera holds the differences.
node default {
  include masterfile
}
