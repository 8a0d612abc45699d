# Simulates survey.RData and writes R's answers for it. Run here with: Rscript make.R
# The stored files come from BTLLasso 0.1-14 on R 4.2.2.
library(BTLLasso)
set.seed(1)
items <- c("A", "B", "C", "D", "E")
people <- sprintf("person%02d", 1:60)
noise <- function(names) {
  matrix(round(rnorm(60 * length(names)), 2), 60, dimnames = list(people, names))
}
X <- scale(noise(c("age", "income")), scale = FALSE)
Z1 <- scale(noise(paste0("liking.", items)), scale = FALSE)
Z2 <- noise(paste0("price.", items))

person <- rep(1:60, each = 10)
pairs <- t(apply(combn(5, 2)[, rep(1:10, 60)], 2, sample))
strength <- function(item) {
  c(0.8, 0.8, 0, -0.8, -0.8)[item] + c(0.6, 0, 0, -0.3, -0.3)[item] * X[person, "age"] +
    c(1, 1, 0.4, 0, 0)[item] * Z1[cbind(person, item)] - 0.5 * Z2[cbind(person, item)]
}
eta <- c(0.6, 0.6, 0.6, 0, 0)[pairs[, 1]] + strength(pairs[, 1]) - strength(pairs[, 2])
answer <- ordered(1 + findInterval(rlogis(600) - eta, c(-1.5, -0.5, 0.5, 1.5)))
side <- function(column) factor(items[pairs[, column]], items)
Y <- response.BTLLasso(answer, side(1), side(2), people[person])
save(Y, X, Z1, Z2, file = "survey.RData")

# The last three settings ask R for more digits than it gives by default.
control <- function(...) ctrl.BTLLasso(..., epsilon = 1e-10, c = 1e-12, precision = 6)
controls <- list(
  adaptive = control(scale = FALSE, order.effect = TRUE),
  plain = control(
    scale = FALSE, adaptive = FALSE, weight.penalties = FALSE, object.order.effect = TRUE,
    penalize.order.effect.diffs = TRUE, penalize.intercepts = TRUE, penalize.Z2 = TRUE
  ),
  split = control(
    scale = FALSE, object.order.effect = TRUE, order.center = TRUE, include.intercepts = FALSE,
    penalize.order.effect.diffs = TRUE, penalize.order.effect.absolute = FALSE,
    penalize.Z1.absolute = FALSE
  ),
  squared = control(scale = FALSE, adaptive = FALSE, norm = "L2", penalize.Z1.diffs = FALSE)
)
# Each lambda starts afresh: from a warm start, R's iteration is slow to leave a tie or a zero.
one_fit <- function(lambda, control) {
  fit <- BTLLasso(Y, X, Z1, Z2, lambda = lambda, control = control, trace = FALSE)
  cbind(lam = lambda, loglik = fit$logLik, fit$coefs.repar)
}
for (name in names(controls)) {
  table <- do.call(rbind, lapply(c(8, 3, 1, 0.3), one_fit, controls[[name]]))
  write.csv(round(table, 6), paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}
