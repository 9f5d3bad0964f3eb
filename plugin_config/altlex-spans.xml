<View>
  <Header value="Mark each phrase that links two clauses or sentences and is not a plain connective such as because or however. If there is none, just submit." size="5"/>
  <Labels name="label" toName="text">
    <Label value="result" background="#E5674B" hint="what follows is the effect"/>
    <Label value="reason" background="#F0935A" hint="what follows is the cause or evidence"/>
    <Label value="purpose" background="#D9A521" hint="one is the goal of the other"/>
    <Label value="condition" background="#B5793A" hint="one holds if the other does"/>
    <Label value="precedence" background="#4C7FE0" hint="what follows happened later"/>
    <Label value="succession" background="#4FA8D8" hint="what follows happened earlier"/>
    <Label value="synchronous" background="#7A8BEA" hint="both happen at the same time"/>
    <Label value="contrast" background="#A15CC9" hint="the two differ"/>
    <Label value="concession" background="#D062B0" hint="one goes against what the other suggests"/>
    <Label value="similarity" background="#B98BDB" hint="the two are alike"/>
    <Label value="conjunction" background="#3FA36B" hint="what follows adds a point"/>
    <Label value="instantiation" background="#2E9E9A" hint="what follows is an example"/>
    <Label value="detail" background="#7DB348" hint="what follows restates, sums up or specifies"/>
    <Label value="manner" background="#5F8F5A" hint="one tells how the other is done"/>
    <Label value="substitution" background="#8A9A3B" hint="one happens instead of the other"/>
    <Label value="exception" background="#7C8794" hint="one is an exception to the other"/>
  </Labels>
  <View style="font-size: 1.15em; line-height: 1.8; margin-top: 1em">
    <Text name="text" value="$text" granularity="word"/>
  </View>
</View>
