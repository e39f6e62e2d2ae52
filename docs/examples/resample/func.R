# The means of bootstrap samples of the first column of data.csv.

args <- commandArgs(trailingOnly = TRUE)
folder <- function(flag) args[match(flag, args) + 1]
parameter <- function(name) {
  start <- paste0("--", name, "=")
  as.integer(substring(args[startsWith(args, start)], nchar(start) + 1))
}

values <- read.csv(file.path(folder("-i"), "data.csv"))[[1]]
set.seed(parameter("seed"))
means <- replicate(parameter("times"), mean(values[sample.int(length(values), replace = TRUE)]))

# A binary connection writes the same line ends on every system.
output <- file(file.path(folder("-o"), "data.csv"), "wb")
writeLines(c("mean", means), output)
close(output)
