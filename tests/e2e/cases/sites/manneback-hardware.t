fixture: site-manneback

Like nodes are listed together, as in the site's own table.

  $ weft nodes -p Def,keira,gpu
  NODES  PARTITION  FEATURES                                        S:C:T   CPUS  MEMORY  GPUS
      1  Def        Milan,EPYC,7763                                 2:64:1   128      1T
      1  gpu        CascadeLake,Xeon,5217,Tesla,TeslaV100           2:8:1     16  377.4G  TeslaV100:2
      1  gpu        CascadeLake,Xeon,5217,Tesla,TeslaV100           2:8:2     32  377.4G  TeslaV100:2
      1  gpu        CascadeLake,Xeon,6244,GeForce,GeForceRTX2080Ti  2:8:2     32  376.4G  GeForceRTX2080Ti:6
      1  gpu        Genoa,EPYC,9354P,Tesla,TeslaL40s                1:32:1    32  377.6G  TeslaL40s:4
      1  gpu        Genoa,EPYC,9354P,Tesla,TeslaL40s                1:32:2    64  377.4G  TeslaL40s:4
      1  gpu        IceLake,Xeon,6346,Tesla,TeslaA10                2:16:2    64  251.3G  TeslaA10:4
      1  gpu        Milan,EPYC,7313,Tesla,TeslaA100                 2:16:2    64  251.5G  TeslaA100:2
      2  gpu        Milan,EPYC,7313,Tesla,TeslaA100_80              2:16:2    64  251.7G  TeslaA100_80:2
      2  gpu        Rome,EPYC,7302,Tesla,TeslaA100                  2:16:2    64  503.6G  TeslaA100:2
      1  gpu        Rome,EPYC,7352,GeForce,GeForceRTX3090           2:24:2    96  503.6G  GeForceRTX3090:4
      1  gpu        SkyLake,Xeon,6346,Tesla,TeslaA10                2:16:2    64  251.5G  TeslaA10:4
     16  keira      Milan,EPYC,7763                                 2:64:2   256      1T
      2  keira      Rome,EPYC,7742                                  2:64:2   256  251.5G
      4  keira      Rome,EPYC,7742                                  2:64:2   256  503.6G
  $ weft nodes | awk 'NR > 1 {rows++; nodes += $1} END {print rows, nodes}'
  28 119
