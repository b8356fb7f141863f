from trialbayes.cli import main

main()
