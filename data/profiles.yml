# Named sets of settings. docs/profiles.md explains each one.
format: 2

# Modules that declare settings and list experiments.
plans:
- ncabook.growth.study
- ncabook.maze.study
- ncabook.digits.study
- ncabook.texture.study
- ncabook.pairs.study
- ncabook.publish.labs

profiles:
  free:
    description: The published book.
    ramGb: 2
    gpuGb: 4
    required: [persists, pool-persists, tuned-heals, painter-sharp, painter-heals,
      lab-primer, lab-rule, lab-persistence, lab-robustness,
      lab-own-picture, lab-bodies, lab-learns-a-field, lab-needs-its-clock, lab-biases-set-a-range, lab-finds-the-clock]
    mayBeVoid: [naive-grows, target-match, damage-helps, damage-restores, lab-regeneration, tuned-persists,
      ring-persists, painter-lasts, creatures-last, plain-drops-with-depth, lab-textures, nuclei-last]
    settings:
      growth:
        grid: 28
        channels: 12
        hidden: 96
        fireRate: 0.5
        arms: [seed-only, pool, pool-damage, tuned]
        seed: 17
        seeds: 3
        updates: 3000
        batch: 5
        poolSize: 128
        minSteps: 32
        maxSteps: 44
        learningRate: 0.002
        damaged: 2
        disc: 0.18
        logEvery: 250
        growSteps: 96
        persistSteps: 200
        healSteps: 96
      tuned:
        updates: 12000
        learningRate: 0.003
        wounds: [0.25, 0.75]
        lossPower: 1.0
        logEvery: 2000
      growthTests:
        testSeed: 2020
        rollouts: 16
      picture:
        size: 40
        padding: 16
        channels: 16
        hidden: 128
        updates: 6000
        minSteps: 48
        maxSteps: 72
        learningRate: 0.003
        logEvery: 1000
        persistSteps: 1000
      ring:
        size: 20
        padding: 4
        updates: 4000
      lizard:
        seed: 17
        size: 32
        detail: 4
        channels: 16
        hidden: 128
        updates: 1500
        minSteps: 38
        maxSteps: 57
        learningRate: 0.006
      creatures:
        seed: 17
        size: 32
        detail: 4
        channels: 24
        hidden: 256
        updates: 14000
        minSteps: 38
        maxSteps: 57
        learningRate: 0.004
      primer:
        updates: 200
      maze:
        seed: 17
        seeds: 3
        fireRate: 0.5
      plain:
        channels: 4
        hidden: 64
        gamma: 0.93
        updates: 15000
        optimiser: adam
        decay: cosine
        learningRate: 0.002
      aligned:
        channels: 4
        hidden: 32
        perceive: [identity, max]
        inputs: 1
        bias: false
        residual: false
        gamma: 0.9
        poolSize: 128
        freshShare: 0.25
        minSteps: 8
        maxSteps: 32
        relative: 0.0
        huber: 0.0
        updates: 3500
        optimiser: adam
        decay: cosine
        learningRate: 0.003
      arrows:
        labels: beat
        seeds: 3
        hidden: [80, 64]
        fireRate: 0.5
        pace: 4.5
        patience: 16
        noise: 0.04
        batch: 12
        minSteps: 12
        maxSteps: 20
        mostStarts: 6
        updates: 8500
      timed:
        updates: 2500
      pathOnly:
        labels: path
        channels: 13
        hidden: [80, 80]
        mostStarts: 12
        ramp: 3000
        minSteps: 21
        maxSteps: 27
        updates: 10000
      tree:
        labels: path
        mazes: tree
        channels: 8
        hidden: 48
        size: 9
        mostStarts: 1
        pace: 0
        patience: 16
        noise: 0.04
        stillness: 0.1
        renewed: 4
        minSteps: 24
        maxSteps: 36
        updates: 6000
      protocol:
        testMazes: 200
      digits:
        seed: 17
        seeds: 3
        channels: 23
        hidden: 176
        updates: 11000
        batch: 20
        poolSize: 200
        renewed: 7
        mutated: 4
        settleAfter: 4000
        maxSteps: 26
      digitTests:
        split: test
      ridgedTextures:
        pictures: [brick]
        coverage: 9.0
        straightness: 2.0
      strokeTextures:
        pictures: [grass]
      textureTests:
        quarter: test
      pairs:
        seed: 17
        updates: 11000
      pairTests:
        split: test

  smoke:
    description: Every code path at tiny sizes, for tests. It is no evidence.
    extends: free
    ramGb: 2
    gpuGb: 1
    required: []
    mayBeVoid: [nuclei-need-their-family, lab-nuclei,
      naive-grows, target-match, damage-helps, damage-restores, lab-regeneration, primer-drifts,
      lab-primer, quiet-is-not-settled, plain-loses-slope, short-evolved-breaks-plain, search-breaks-plain,
      digits-accurate, digits-agree, digits-recover, lab-digits-learn, lab-digits-forget, texture-alike,
      texture-lasts, texture-heals, texture-spreads, texture-any-rate, strokes-alike, lab-textures,
      painter-heals]
    settings:
      growth:
        grid: 12
        channels: 8
        hidden: 16
        seeds: 2
        updates: 12
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damaged: 1
        logEvery: 4
        growSteps: 12
        persistSteps: 40
        healSteps: 12
      tuned:
        updates: 12
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damaged: 1
        logEvery: 4
      growthTests:
        rollouts: 2
        longRollouts: 1
        horizons: [40, 60]
        discRadii: [0.1, 0.4]
        wounds: 2
        noiseLevels: [0.1, 1.0]
        angles: [90]
      picture:
        size: 8
        padding: 2
        channels: 8
        hidden: 16
        updates: 12
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damaged: 1
        logEvery: 4
        rollouts: 2
        growSteps: 12
        persistSteps: 24
        healSteps: 12
      ring:
        size: 8
        padding: 2
        updates: 12
      lizard:
        size: 8
        channels: 8
        hidden: 16
        painterHidden: [16, 16]
        updates: 12
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damaged: 1
      creatures:
        size: 8
        channels: 8
        hidden: 16
        painterHidden: [16, 16]
        updates: 12
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damaged: 1
      bodyTests:
        rollouts: 2
        longRollouts: 1
        growSteps: 8
        healSteps: 8
        settleSteps: 12
        lastSteps: 16
        shares: [0, 0.5, 1]
        radii: [1, 2]
      primer:
        updates: 20
      maze:
        seeds: 1
      plain:
        hidden: 32
        poolSize: 4
        batch: 2
        minSteps: 8
        maxSteps: 12
        updates: 10
      aligned:
        poolSize: 4
        batch: 2
        maxSteps: 12
        updates: 10
      arrows:
        hidden: 8
        poolSize: 12
        updates: 4
      timed:
        hidden: 8
        poolSize: 8
        updates: 4
      pathOnly:
        channels: 11
        hidden: 8
        poolSize: 8
        ramp: 2
        updates: 4
      tree:
        channels: 11
        hidden: 8
        poolSize: 8
        updates: 4
      protocol:
        testMazes: 4
        validationMazes: 4
        fireRates: [1.0]
        stepCap: 256
        plainStepCap: 128
        ablationStepCap: 128
        treeStepCap: 64
      pathTests:
        dataSet: false
        hardMazes: 2
        stepCap: 64
        treeSizes: [9, 59]
        treeMazes: [2, 2]
      evolved:
        mazes: 2
        generations: 2
        longGenerations: 4
      digits:
        data: generated
        channels: 12
        hidden: 16
        seeds: 1
        updates: 12
        batch: 4
        poolSize: 8
        renewed: 1
        mutated: 1
        warmUp: 4
        settleAfter: 8
        minSteps: 4
        maxSteps: 6
      digitTests:
        steps: 12
        mutatedDigits: 10
        digits: 10
      texture:
        size: 64
        grid: 24
        channels: 15
        hidden: 12
        scales: 2
        updates: 3
        poolSize: 4
        minSteps: 2
        maxSteps: 3
      strokeTextures:
        hidden: 12
        updates: 5
      textureTests:
        rollouts: 2
        growSteps: 4
        lastSteps: 8
      pairs:
        data: drawn
        hidden: 16
        crop: 8
        steps: 2
        minSteps: 2
        maxSteps: 3
        poolSize: 8
        updates: 4
        matrixUpdates: 2
      unet:
        widths: [2, 4]
        crop: 8
        updates: 2
      labs:
        mostUpdates: 2

  paper:
    description: Larger sizes, with one seed.
    extends: free
    ramGb: 4
    gpuGb: 12
    required: [persists]
    mayBeVoid: [naive-grows, target-match, damage-helps, damage-restores, lab-regeneration, tuned-persists,
      ring-persists, painter-lasts, creatures-last, persists, pool-persists, plain-drops-with-depth, lab-textures,
      nuclei-last]
    settings:
      growth:
        grid: 40
        channels: 16
        hidden: 128
        seeds: 1
        updates: 4000
        batch: 8
        poolSize: 512
        minSteps: 64
        maxSteps: 96
        damaged: 3
        logEvery: 200
        persistSteps: 400
      tuned:
        updates: 4000
        minSteps: 48
        maxSteps: 64
        logEvery: 500
      maze:
        seeds: 1
      plain:
        updates: 80000
      aligned:
        batch: 8
        updates: 8000
      arrows:
        seeds: 3
      protocol:
        testMazes: 1000
        validationMazes: 1000
        plainStepCap: 2048
        ablationStepCap: 2048
      pathTests:
        treeMazes: [1000, 1000, 1000, 20]
      evolved:
        mazes: 200
        generations: 400
        longGenerations: 1000
      digits:
        seeds: 1
        updates: 40000
        poolSize: 512
        settleAfter: 15000
      digitTests:
        mutatedDigits: 10000
        digits: 2000
