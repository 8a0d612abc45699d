# R's side of each case. In the folder that ours.py wrote to: Rscript btllasso.R path|cv NAME
suppressMessages(library(BTLLasso))
arguments <- commandArgs(trailingOnly = TRUE)
name <- arguments[2]
centred <- function(x) scale(x, scale = FALSE)
dataset <- function(name) get(data(list = name))
processor <- function(time) time[["user.self"]] + time[["sys.self"]]

generated_league <- function() {
  games <- read.csv("league-for-r.csv")
  teams <- sort(unique(games$first))
  days <- as.character(games$day)
  Y5 <- response.BTLLasso(ordered(games$outcome), factor(games$first, teams),
                          factor(games$second, teams), days)
  by_team <- function(statistic) {
    columns <- paste(statistic, teams, sep = ".")
    Z <- matrix(0, length(unique(days)), length(teams), dimnames = list(unique(days), columns))
    for (side in c("first", "second")) {
      Z[cbind(days, paste(statistic, games[[side]], sep = "."))] <-
        games[[paste(statistic, side, sep = "_")]]
    }
    Z
  }
  list(Y5 = Y5, Z1 = do.call(cbind, lapply(paste0("x", 0:6), by_team)))
}

if (name == "GLES") {
  survey <- dataset(name)
  Y <- survey$Y
  X <- survey$X[complete.cases(survey$X), ]
  kept <- !is.na(Y$response) & Y$subject %in% rownames(X)
  parties <- function(side) factor(Y$object.names[side[kept]], Y$object.names)
  Y <- response.BTLLasso(Y$response[kept], parties(Y$first.object), parties(Y$second.object),
                         Y$subject[kept])
  model <- list(Y = Y, X = centred(X[rownames(X) %in% Y$subject, ]))
} else if (name == "GLESsmall") {
  survey <- dataset(name)
  model <- list(Y = survey$Y, X = centred(survey$X), Z1 = centred(survey$Z1))
} else {
  second <- name == "ModelII"
  season <- if (name == "league") generated_league() else dataset(if (second) "Buli1516" else name)
  Z1 <- centred(season$Z1)
  if (second) Z1 <- season$Z1 - rep(ave(colMeans(season$Z1), sub("\\..*", "", colnames(Z1))),
                                    each = nrow(Z1))
  model <- list(Y = season$Y5, Z1 = Z1, control = ctrl.BTLLasso(
    include.intercepts = !second, object.order.effect = TRUE, order.center = TRUE,
    penalize.order.effect.diffs = TRUE, penalize.order.effect.absolute = FALSE,
    lambda2 = 1e-2, name.order = "Home"
  ))
}

set.seed(0)
if (arguments[1] == "cv") {
  settings <- list(folds = 10, cores = 1, trace = FALSE, trace.cv = FALSE)
  seconds <- processor(system.time(fit <- do.call(cv.BTLLasso, c(model, settings))))
  answer <- cbind(score = min(fit$criterion) / length(model$Y$response))
} else {
  settings <- list(lambda = scan(sprintf("lambdas-%s-1.txt", name), quiet = TRUE), trace = FALSE)
  seconds <- processor(system.time(fit <- do.call(BTLLasso, c(model, settings))))
  answer <- fit$coefs.repar
}
columns <- sprintf('"%s": [%s]', colnames(answer), apply(answer, 2, paste, collapse = ", "))
writeLines(sprintf('{"seconds": %f, "answer": {%s}}', seconds, toString(columns)), "figures.json")
