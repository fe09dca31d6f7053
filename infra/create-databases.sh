#!/bin/sh
# Gives each service a database that only its own account can open. PostgreSQL's image runs this on its first start.
set -eu
for name in governance mlflow prefect; do
    # psql reads the password itself, which keeps it out of the list of processes.
    psql --quiet --username postgres --set ON_ERROR_STOP=1 <<SQL
\\getenv password $(echo "$name" | tr '[:lower:]' '[:upper:]')_DATABASE_PASSWORD
CREATE ROLE $name LOGIN PASSWORD :'password';
CREATE DATABASE $name OWNER $name;
REVOKE ALL ON DATABASE $name FROM PUBLIC;
SQL
done
