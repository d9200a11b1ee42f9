version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, lll, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll: {line-length: 160}
    # The import rules of docs/architecture.md. A package path matches its subpackages too, unless it ends in $.
    depguard:
      rules:
        stimuli:
          files: ["**/stimuli/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/stimuli, xilab/internal, xilab/stats/table]
        stimuli-core:
          files: ["**/stimuli/*.go", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/stimuli/geom, xilab/stimuli/internal, xilab/internal, xilab/stats/table]
        model:
          files: ["**/model/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/model, xilab/metrics, xilab/internal]
        network:
          files: ["**/model/internal/{nn,dataset,backprop,optimizer}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/model/internal/graph, xilab/model/internal/nn, xilab/model/internal/dataset, xilab/metrics, xilab/internal]
        backend:
          files: ["**/model/internal/{graph,cpu,cuda,kernel,winograd}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/model/internal/graph, xilab/model/internal/kernel, xilab/model/internal/winograd, xilab/internal]
        metrics:
          files: ["**/metrics/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/internal]
        stats:
          files: ["**/stats/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/stats, xilab/internal]
        figures:
          files: ["**/figures/**", "!$test"]
          list-mode: lax
          deny: [{pkg: xilab/, desc: see docs/architecture.md}]
          allow: [xilab/figures, xilab/stats, xilab/internal]
        experiments:
          files: ["**/experiments/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/export, desc: a command imports experiments}
            - {pkg: xilab/experiments/cluster, desc: a command imports experiments}
            - {pkg: xilab/experiments/paper, desc: a command imports experiments}
            - {pkg: xilab/experiments/compare, desc: a command imports experiments}
            - {pkg: xilab/experiments/explore, desc: a command imports experiments}
        steps:
          files: ["**/experiments/internal/**", "!$test"]
          deny:
            - {pkg: xilab/experiments$, desc: no step receives the Lab}
            - {pkg: xilab/experiments/export, desc: no step receives the Lab}
            - {pkg: xilab/experiments/cluster, desc: no step receives the Lab}
            - {pkg: xilab/experiments/paper, desc: no step receives the Lab}
            - {pkg: xilab/experiments/compare, desc: no step receives the Lab}
            - {pkg: xilab/experiments/explore, desc: no step receives the Lab}
        before-report:
          files: ["**/experiments/internal/{plot,analysis,sweep,similarity,trials,training,config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/report, desc: a later step}
        before-plot:
          files: ["**/experiments/internal/{analysis,sweep,similarity,trials,training,config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/plot, desc: a later step}
        before-analysis:
          files: ["**/experiments/internal/{sweep,similarity,trials,training,config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/analysis, desc: a later step}
        before-sweep:
          files: ["**/experiments/internal/{similarity,trials,training,config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/sweep, desc: a later step}
        before-similarity:
          files: ["**/experiments/internal/{trials,training,config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/similarity, desc: a later step}
        before-trials:
          files: ["**/experiments/internal/{training,config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/trials, desc: a later step}
        before-training:
          files: ["**/experiments/internal/{config,env}/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/training, desc: a later step}
        before-config:
          files: ["**/experiments/internal/env/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/config, desc: a later step}
        plot:
          files: ["**/experiments/internal/plot/*.go", "!$test"]
          deny:
            - {pkg: xilab/experiments/internal/env, desc: figures run no model}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
