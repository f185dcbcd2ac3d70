plugins: [./tool/to-json.ts]
