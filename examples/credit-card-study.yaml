# Seven inputs of the credit-card data, explained by conditional Shapley values (ctree) for all 30,000 customers.
# Default of credit card clients: Yeh and Lien 2009, UCI Machine Learning Repository, doi:10.24432/C55S3H.
# Download the spreadsheet from https://doi.org/10.24432/C55S3H and save it as CSV, then:
#   governance run examples/credit-card-study.yaml --data credit.csv
# examples/four_customers.py draws single customers, which a card never does.
name: credit-card-study
task: binary
data:
  path: credit.csv
  target: default_payment_next_month
  positive: 1
  id: ID
  features: [MARRIAGE, LIMIT_BAL, PAY_AMT1, PAY_AMT2, PAY_0, PAY_2, PAY_3]
  categorical: [MARRIAGE]
model:
  train: xgboost
  params: {n_estimators: 100, max_depth: 4, learning_rate: 0.1}
decision: {threshold: 0.3, adverse: high}
attribution: {method: ctree, scale: probability}
protected:
  SEX: {reference: Male}
  MARRIAGE: {}
dictionary:
  default_payment_next_month: {label: Default next month, values: {0: "no", 1: "yes"}}
  SEX: {label: Sex, values: {1: Male, 2: Female}}
  MARRIAGE: {label: Marital status, values: {0: Undocumented, 1: Married, 2: Single, 3: Other}}
  LIMIT_BAL: {label: Credit limit, unit: TWD}
  PAY_0: {label: Months behind in September}
  PAY_2: {label: Months behind in August}
  PAY_3: {label: Months behind in July}
  PAY_AMT1: {label: Paid in September, unit: TWD}
  PAY_AMT2: {label: Paid in August, unit: TWD}
declarations:
  purpose: An example that explains default scores whose inputs depend on each other.
  data_origin: Card holders in Taiwan, April to September 2005 (Yeh and Lien 2009).
