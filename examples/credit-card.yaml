# Default of credit card clients: Yeh and Lien 2009, UCI Machine Learning Repository, doi:10.24432/C55S3H.
# Download the spreadsheet from https://doi.org/10.24432/C55S3H and save it as CSV, then:
#   governance run examples/credit-card.yaml --data credit.csv
name: credit-card-default
task: binary
data:
  path: credit.csv
  target: default_payment_next_month
  positive: 1
  id: ID
  categorical: [EDUCATION]
model:
  train: xgboost
decision: {threshold: 0.3, adverse: high}
protected:
  SEX: {reference: Male}
  AGE: {bands: [25, 35, 50]}
  MARRIAGE: {}
dictionary:
  default_payment_next_month: {label: Default next month, values: {0: "no", 1: "yes"}}
  SEX: {label: Sex, values: {1: Male, 2: Female}}
  AGE: {label: Age, unit: years, range: [18, 100]}
  # The data also holds codes that its authors do not document. The audit should say so.
  MARRIAGE: {label: Marital status, values: {1: Married, 2: Single, 3: Other}}
  EDUCATION: {label: Education, values: {1: Graduate school, 2: University, 3: High school, 4: Other}}
  LIMIT_BAL: {label: Credit limit, unit: TWD, direction: decreasing}
  PAY_0: {label: Months behind in September, direction: increasing, changeable: true, change: {within: [0, 8]}}
  PAY_2: {label: Months behind in August, direction: increasing}
  PAY_3: {label: Months behind in July, direction: increasing}
  PAY_4: {label: Months behind in June, direction: increasing}
  PAY_5: {label: Months behind in May, direction: increasing}
  PAY_6: {label: Months behind in April, direction: increasing}
  BILL_AMT1: {label: September bill, unit: TWD, changeable: decrease, change: {within: [0, null]}}
  BILL_AMT2: {label: August bill, unit: TWD}
  BILL_AMT3: {label: July bill, unit: TWD}
  BILL_AMT4: {label: June bill, unit: TWD}
  BILL_AMT5: {label: May bill, unit: TWD}
  BILL_AMT6: {label: April bill, unit: TWD}
  PAY_AMT1: {label: Paid in September, unit: TWD, changeable: increase, change: {most: 100000}}
  PAY_AMT2: {label: Paid in August, unit: TWD, changeable: increase, change: {most: 100000}}
  PAY_AMT3: {label: Paid in July, unit: TWD}
  PAY_AMT4: {label: Paid in June, unit: TWD}
  PAY_AMT5: {label: Paid in May, unit: TWD}
  PAY_AMT6: {label: Paid in April, unit: TWD}
declarations:
  purpose: An example that predicts which credit card holders will miss next month's payment.
  data_origin: Card holders in Taiwan, April to September 2005 (Yeh and Lien 2009).
