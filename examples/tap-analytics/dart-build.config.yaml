plugins: [./tool/tap-analytics.ts]
