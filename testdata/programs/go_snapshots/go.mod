module snapshots

go 1.18
