plugins: [./tool/line-coverage.ts]
