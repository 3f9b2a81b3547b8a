# Named sets of settings. docs/profiles.md explains each one.

# Modules that declare settings and plan experiments.
plans:
- ncabook.growth.plans.training
- ncabook.growth.plans.evaluation
- ncabook.growth.plans.attempts
- ncabook.growth.plans.picture
- ncabook.growth.plans.primer
- ncabook.maze.plans.training
- ncabook.maze.plans.evaluation
- ncabook.maze.plans.summary
- ncabook.maze.plans.failures
- ncabook.maze.plans.inside
- ncabook.maze.plans.evolved
- ncabook.maze.plans.baseline
- ncabook.maze.plans.own_solver
- ncabook.maze.plans.findings
- ncabook.maze.plans.retired
- ncabook.maze.plans.demo
- ncabook.maze.plans.paths
- ncabook.maze.plans.joined
- ncabook.digits.plans.training
- ncabook.digits.plans.evaluation
- ncabook.texture.plans
- ncabook.publish.labs

profiles:
  free:
    description: The published book.
    ramGb: 2
    gpuGb: 4
    required: [naive-grows, target-match, persists, tuned-heals]
    settings:
      growth:
        grid: 28
        channels: 12
        hidden: 96
        fireRate: 0.5
        aliveThreshold: 0.1
        arms: [seed-only, pool, pool-damage, tuned]
        seed: 17
        seeds: 3
        batch: 5
        poolSize: 128
        minSteps: 32
        maxSteps: 44
        trainSteps: 3000
        learningRate: 0.002
        damageRadius: 0.18
        damagePerBatch: 2
        logEvery: 250
        growSteps: 96
        persistSteps: 200
        healSteps: 96
        stripFrames: 8
      tuned:
        trainSteps: 12000
        optimiser: soap
        batch: 4
        poolSize: 256
        minSteps: 32
        maxSteps: 44
        learningRate: 0.003
        rateFall: 1.0
        damagePerBatch: 2
        minWound: 0.25
        maxWound: 0.75
        invertedWounds: 0.25
        logEvery: 2000
        overflowPenalty: 1.0
        lossPower: 1.0
      firstAttempt:
        trainSteps: 24000
        optimiser: adam
      aligned:
        channels: 4
        hidden: 32
        maximum: true
        biases: false
        seesOpen: false
        residual: false
        rectify: false
        gamma: 0.9
        poolSize: 128
        batch: 4
        freshShare: 0.25
        minSteps: 8
        maxSteps: 32
        stepsPerMove: 2.5
        relative: 0.0
        huber: 0.0
        trainSteps: 3500
        learningRate: 0.003
        logEvery: 350
      baseline:
        channels: 16
        dilations: [1, 2, 4, 8, 16, 8, 4, 2, 1, 1, 1, 1]
        batch: 2
        trainSteps: 4000
        learningRate: 0.0025
        orderWeight: 40
      digits:
        data: mnist
        channels: 23
        hidden: 176
        fireRate: 0.5
        seed: 17
        seeds: 3
        batch: 20
        poolSize: 200
        renewed: 7
        mutated: 4
        warmUp: 500
        noise: 0.05
        settleAfter: 4000
        minSteps: 16
        maxSteps: 26
        trainSteps: 11000
        shuffledSteps: 500
        learningRate: 0.005
        logEvery: 1000
      digitTests:
        split: test
        testSeed: 2020
        steps: 200
        mutatedDigits: 1500
        digits: 200
      evolved:
        mazes: 40
        trainingMazes: 64
        generations: 100
        longGenerations: 250
        redraw: 0.05
        move: 0.1
        evolvedShare: 0.5
        trainSteps: 2000
        learningRate: 0.0005
        testMazes: 200
      growthTests:
        testSeed: 2020
        rollouts: 16
        longRollouts: 8
        horizons: [1000, 10000]
        discRadii: [0.1, 0.2, 0.3, 0.4]
        wounds: 10
        woundRadius: 0.18
        noiseLevels: [0.1, 0.3, 1.0]
        fireRates: [0.35, 0.5, 0.65, 0.8, 1.0]
        angles: [20, 45, 90]
      inside:
        filmSteps: [12, 32, 64, 160]
        arrivalMazes: 12
        mazes: 50
        changeStep: 128
        watchSteps: 320
      ladder:
        sizes: [32, 64, 128, 256, 512]
        mazes: [40, 20, 8, 3, 1]
        stepCap: 400000
      maze:
        seed: 17
        seeds: 3
        fireRate: 0.5
      picture:
        size: 40
        padding: 16
        keepBackground: false
        channels: 16
        hidden: 128
        trainSteps: 6000
        optimiser: soap
        batch: 4
        poolSize: 256
        minSteps: 48
        maxSteps: 72
        learningRate: 0.003
        rateFall: 1.0
        damagePerBatch: 2
        minWound: 0.15
        maxWound: 0.6
        invertedWounds: 0.25
        logEvery: 1000
        rollouts: 16
        growSteps: 96
        persistSteps: 1000
        healSteps: 96
        overflowPenalty: 1.0
        lossPower: 0.5
      plain:
        channels: 4
        hidden: 64
        maximum: false
        biases: true
        seesOpen: true
        residual: true
        rectify: false
        gamma: 0.93
        poolSize: 64
        batch: 4
        freshShare: 0.12
        minSteps: 12
        maxSteps: 24
        stepsPerMove: 2.5
        relative: 0.5
        huber: 0.02
        trainSteps: 15000
        learningRate: 0.002
        logEvery: 1500
      primer:
        grid: 25
        steps: 8
        longSteps: 24
        trainSteps: 200
        learningRate: 0.01
      protocol:
        testMazes: 200
        validationMazes: 200
        fireRates: [0.35, 0.5, 0.65, 0.8, 1.0]
        stepCap: 8192
        plainStepCap: 512
        ablationStepCap: 1024
      ring:
        size: 20
        padding: 4
        trainSteps: 4000
      arrows:
        labels: beat
        hidden: [80, 64]
        fireRate: 0.5
        pace: 4.5
        patience: 16
        noise: 0.04
        batch: 12
        minSteps: 12
        maxSteps: 20
        mostStarts: 6
        trainSteps: 8500
        seeds: 3
      timed:
        trainSteps: 2500
      tree:
        labels: path
        mazes: tree
        channels: 8
        hidden: [48]
        size: 9
        mostStarts: 1
        pace: 0
        patience: 40
        noise: 0.04
        stillness: 0.1
        renewed: 4
        minSteps: 24
        maxSteps: 36
        trainSteps: 3000
      pathOnly:
        labels: path
        channels: 13
        hidden: [80, 80]
        mostStarts: 12
        rampShare: 0.3
        minSteps: 21
        maxSteps: 27
        trainSteps: 10000
      texture:
        size: 256
        grid: 48
        channels: 16
        hidden: 96
        fireRate: 0.5
        scales: 3
        matching: 4.0
        coverage: 0.0
        straightness: 0.0
        seed: 17
        trainSteps: 4200
        batch: 2
        poolSize: 32
        renewEvery: 8
        minSteps: 24
        maxSteps: 40
        learningRate: 0.004
        logEvery: 200
      ridgedTextures:
        pictures: [brick]
        coverage: 9.0
        straightness: 2.0
      strokeTextures:
        pictures: [grass]
        guidance: 0.7
        hidden: 128
        matching: 0.0
        trainSteps: 3600
        renewEvery: 5
        learningRate: 0.01
      textureTests:
        quarter: test
        testSeed: 2021
        rollouts: 12
        growSteps: 200
        lastSteps: 5000
        hurriedRate: 0.9

  smoke:
    description: Every code path at tiny sizes, for tests. It is no evidence.
    extends: free
    ramGb: 2
    gpuGb: 1
    required: []
    mayBeVoid:
    - digits-agree
    - digits-recover
    - plain-loses-slope
    - ladder-optimal
    - short-evolved-breaks-plain
    - baseline-trails-plain
    settings:
      labs:
        mostUpdates: 2
      growth:
        grid: 12
        channels: 8
        hidden: 16
        seeds: 2
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        trainSteps: 24
        damagePerBatch: 1
        logEvery: 8
        growSteps: 12
        persistSteps: 40
        healSteps: 12
      tuned:
        trainSteps: 24
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damagePerBatch: 1
        logEvery: 8
      firstAttempt:
        trainSteps: 24
      aligned:
        poolSize: 8
        batch: 2
        maxSteps: 12
        trainSteps: 20
        logEvery: 10
      baseline:
        channels: 4
        dilations: [1, 2]
        trainSteps: 4
      digits:
        data: generated
        channels: 12
        hidden: 16
        seeds: 1
        batch: 4
        poolSize: 8
        renewed: 1
        mutated: 1
        warmUp: 8
        settleAfter: 16
        minSteps: 4
        maxSteps: 6
        trainSteps: 24
        shuffledSteps: 4
        logEvery: 8
      digitTests:
        steps: 12
        mutatedDigits: 10
        digits: 10
      evolved:
        mazes: 2
        trainingMazes: 2
        generations: 4
        longGenerations: 4
        trainSteps: 4
        testMazes: 2
      growthTests:
        rollouts: 2
        longRollouts: 1
        horizons: [40, 60]
        discRadii: [0.1, 0.4]
        wounds: 2
        noiseLevels: [0.1, 1.0]
        angles: [45, 90]
      inside:
        filmSteps: [4, 8, 16, 32]
        arrivalMazes: 1
        mazes: 2
        changeStep: 16
        watchSteps: 24
      ladder:
        sizes: [16, 32]
        mazes: [2, 1]
        stepCap: 256
      maze:
        seeds: 1
      picture:
        size: 8
        padding: 2
        channels: 8
        hidden: 16
        trainSteps: 24
        batch: 3
        poolSize: 8
        minSteps: 6
        maxSteps: 8
        damagePerBatch: 1
        logEvery: 8
        rollouts: 2
        growSteps: 12
        persistSteps: 24
        healSteps: 12
      plain:
        hidden: 16
        poolSize: 8
        batch: 2
        minSteps: 8
        maxSteps: 12
        trainSteps: 20
        logEvery: 10
      primer:
        trainSteps: 20
      protocol:
        testMazes: 4
        validationMazes: 4
        fireRates: [0.35, 1.0]
        stepCap: 256
        plainStepCap: 128
        ablationStepCap: 128
      ring:
        size: 8
        padding: 2
        trainSteps: 24
      arrows: {hidden: [8], poolSize: 12, trainSteps: 4, seeds: 1}
      timed: {hidden: [8], poolSize: 8, trainSteps: 4}
      tree: {hidden: [8], poolSize: 8, trainSteps: 4}
      pathOnly: {hidden: [8], poolSize: 8, trainSteps: 4}
      pathTests:
        dataSet: false
        hardMazes: 2
        stepCap: 64
        treeSizes: [9, 13]
        treeMazes: [2, 2]
        guestMazes: [2, 0]
        lineages: 2
        generations: 2
      texture:
        grid: 24
        channels: 15
        hidden: 8
        scales: 2
        trainSteps: 3
        poolSize: 4
        minSteps: 2
        maxSteps: 3
      strokeTextures:
        hidden: 12
        trainSteps: 4
      textureTests:
        rollouts: 2
        growSteps: 4
        lastSteps: 8

  paper:
    description: Larger sizes, with one seed.
    extends: free
    ramGb: 4
    gpuGb: 12
    required: [naive-grows, target-match, persists]
    mayBeVoid: [persists, pool-persists]
    settings:
      growth:
        grid: 40
        channels: 16
        hidden: 128
        seeds: 1
        batch: 8
        poolSize: 512
        minSteps: 64
        maxSteps: 96
        trainSteps: 4000
        damagePerBatch: 3
        logEvery: 200
        persistSteps: 400
      tuned:
        trainSteps: 4000
        minSteps: 48
        maxSteps: 64
        logEvery: 500
      firstAttempt:
        trainSteps: 4000
      aligned:
        batch: 8
        trainSteps: 8000
        logEvery: 1000
      baseline:
        batch: 8
        trainSteps: 40000
      digits:
        seeds: 1
        poolSize: 512
        settleAfter: 15000
        trainSteps: 40000
        shuffledSteps: 4000
        logEvery: 4000
      digitTests:
        mutatedDigits: 10000
        digits: 2000
      evolved:
        mazes: 200
        trainingMazes: 512
        generations: 400
        longGenerations: 1000
        trainSteps: 16000
        testMazes: 1000
      inside:
        arrivalMazes: 100
        mazes: 400
      ladder:
        sizes: [32, 64, 128, 256, 512, 1024]
        mazes: [200, 100, 50, 20, 10, 3]
        stepCap: 1600000
      maze:
        seeds: 1
      plain:
        trainSteps: 80000
        logEvery: 10000
      protocol:
        testMazes: 1000
        validationMazes: 1000
        plainStepCap: 2048
        ablationStepCap: 2048
